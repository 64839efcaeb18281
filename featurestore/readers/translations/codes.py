"""The codes and names of languages, as they appear in files' names and headers."""

# ISO 639-1.
TWO_LETTER_CODES = frozenset(
    """
    aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de
    dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia
    id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo
    lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl
    ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk
    tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
    """.split()  # noqa: SIM905
)
# Withdrawn codes, and countries' codes that data sets often use for a language.
TWO_LETTER_CODES |= {"iw", "sh", "cn", "cz", "dk", "gr", "jp", "ua"}

# A line for each language: its code, then its names and three-letter codes.
_NAMES = """
    en english eng englisch anglais inglés ingles inglese inglês engels английский 英语 英語
    af afrikaans
    ar arabic ara العربية
    bg bulgarian bul
    bn bengali
    ca catalan català
    cs czech ces čeština
    cy welsh cym
    da danish dansk
    de german deu ger deutsch allemand alemán
    el greek ell ελληνικά
    eo esperanto epo
    es spanish spa español espanol espagnol spanisch
    et estonian
    eu basque eus
    fa persian farsi fas
    fi finnish suomi
    fr french fra fre français francais französisch francés
    ga irish gle
    he hebrew heb עברית
    hi hindi hin
    hr croatian hrv
    hu hungarian hun magyar
    id indonesian
    is icelandic isl
    it italian ita italiano italienisch
    ja japanese jpn 日本語
    ko korean kor 한국어
    la latin
    lt lithuanian
    lv latvian
    ms malay msa
    nl dutch nld nederlands
    no norwegian norsk
    pl polish pol polski
    pt portuguese por português portugues
    ro romanian ron română
    ru russian rus русский
    sk slovak slk
    sl slovenian slovene slv
    sq albanian sqi
    sr serbian srp
    sv swedish swe svenska
    sw swahili swa
    ta tamil
    th thai tha
    tl tagalog tgl
    tr turkish tur türkçe
    uk ukrainian ukr українська
    ur urdu urd
    vi vietnamese vie
    zh chinese zho cmn mandarin 中文
"""
# Any of those spellings, in lower case, to its two-letter code.
LANGUAGES = {code: code for code in TWO_LETTER_CODES} | {
    name: names[0] for names in map(str.split, _NAMES.splitlines()) for name in names
}
# More ISO 639-2 codes. Many are also words, so they count in an option but not in a file's name.
_MORE_CODES = """
    af afr, bn ben, ca cat, cs cze, cy wel, da dan, el gre, et est, eu baq, fa per, fi fin, gl glg,
    hy hye, hy arm, id ind, is ice, ka kat, ka geo, kk kaz, la lat, lt lit, lv lav, mk mkd, mk mac,
    ms may, mt mlt, nb nob, nl dut, nn nno, no nor, ro rum, sk slo, sq alb, ta tam, te tel, zh chi
"""
STANDARD_CODES = LANGUAGES | {
    longer: code for code, longer in map(str.split, _MORE_CODES.split(","))
}
