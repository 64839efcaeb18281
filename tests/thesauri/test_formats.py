"""Each format gives the concepts and links that it states, and bad files name their cause."""

import gzip

import pytest

from featurestore.errors import FeatureStoreError, InputError
from featurestore.readers.files import Reading
from featurestore.readers.thesauri.files import ThesaurusFormat, read_thesaurus

RDF = (
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:skos="http://www.w3.org/2004/02/skos/core#">{}</rdf:RDF>'
)
SAME_THESAURUS = {
    "a.csv": "x,y,relation\nSofa,couch,synonym\nfurniture,sofa,NT\n",
    "a.txt": "sofa,couch,equivalent\nsofa,furniture,hypernym\n",
    "a.ttl": """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
        @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
        <all> a s:ConceptScheme; s:prefLabel "Everything" .
        <1> s:prefLabel "Sofa"@en-GB, "Liege"@de; xl:altLabel [ xl:literalForm "couch"@en ];
            s:broader <2>, <elsewhere>; s:related <3> .
        <2> s:prefLabel "F.1 Furniture"; s:notation "F.1"; s:narrower <1> .
        <3> s:prefLabel "divan"@en; <http://www.w3.org/2002/07/owl#deprecated> true .""",
    "a.rdf": '<!DOCTYPE rdf:RDF [<!ENTITY b "urn:x:"><!ENTITY c "&b;c">]>'
    + RDF.format("""<skos:Concept rdf:about="&c;1"><skos:prefLabel>sofa</skos:prefLabel>
        <skos:altLabel xml:lang="en">couch</skos:altLabel><skos:broader rdf:resource="urn:x:c2"/>
        </skos:Concept><skos:Concept rdf:about="&c;2" skos:prefLabel="furniture"/>"""),
    "a.obo": """format-version: 1.2
        [Term]
        id: F:1
        name: sofa ! a comment
        synonym: "couch" EXACT [F:x]
        is_a: F:2 {source="x"} ! furniture
        is_a: F:3
        [Term]
        id: F:2
        name: furniture
        [Term]
        id: F:3
        name: seat
        is_obsolete: true
        [Typedef]
        id: part_of
        name: part of""",
    "a.xml": """<?xml version="1.0"?><!DOCTYPE LexicalResource SYSTEM "absent.dtd">
        <LexicalResource><Lexicon language="en">
        <LexicalEntry id="c"><Lemma writtenForm="couch"/><Sense id="c1" synset="1"/></LexicalEntry>
        <LexicalEntry id="s"><Lemma writtenForm="sofa"/><Sense id="s1" synset="1"/></LexicalEntry>
        <LexicalEntry><Lemma writtenForm="furniture"/><Sense id="f1" synset="2"/></LexicalEntry>
        <Synset id="1" members="s c"><SynsetRelation relType="hypernym" target="2"/></Synset>
        <Synset id="2"/></Lexicon><Lexicon language="de">
        <LexicalEntry><Lemma writtenForm="Liege"/><Sense id="l1" synset="1"/></LexicalEntry>
        </Lexicon></LexicalResource>""",
}


@pytest.fixture
def read(tmp_path):
    """A file's concepts as "a/b", and its links other than narrower."""

    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        thesaurus = read_thesaurus([tmp_path / name], Reading(), ThesaurusFormat(**options))
        terms = {}
        for concept, term, _ in thesaurus.terms():
            terms.setdefault(concept, []).append(term)
        names = {concept: "/".join(own) for concept, own in terms.items()}
        links = {(names[a], link, names[b]) for a, link, b in thesaurus.links()}
        return sorted(names.values()), {link for link in links if link[1] != "narrower"}

    return read


@pytest.mark.parametrize("name", SAME_THESAURUS)
def test_every_format_gives_the_same_thesaurus_whatever_the_file_is_called(read, name):
    expected = ["furniture", "sofa/couch"], {("sofa/couch", "broader", "furniture")}
    content = SAME_THESAURUS[name]
    assert read(name, content) == expected
    saved_on_windows = content.replace("\n", "\r\n").encode("utf-8-sig")
    assert read("download", gzip.compress(saved_on_windows)) == expected


def test_two_columns_need_a_relation(read):
    with pytest.raises(InputError, match="--relation"):
        read("a.tsv", "poodle\tdog\n")
    assert read("a.tsv", "poodle\tdog\n", relation="broader")[1] == {("poodle", "broader", "dog")}


def test_a_term_with_two_unlike_synonyms_does_not_join_them(read):
    concepts, links = read("a.csv", "bank,shore,synonym\nbank,lender,synonym\n")
    assert concepts == ["bank", "lender", "shore"]
    assert ("shore", "synonym", "lender") not in links


def test_solr_lists_mappings_and_escapes(read):
    concepts, links = read("s.txt", "# note\na\\, b, c\\=>d, e|0.5\ntv => television, tv\n")
    assert concepts == ["a, b/c=>d/e", "tv/television"]
    assert not links
    assert read("s.txt", "pug => dog\n", relation="broader")[1] == {("pug", "broader", "dog")}


def test_a_long_list_of_synonyms_is_one_concept(read):
    words = ", ".join(f"w{number}" for number in range(5000))
    concepts, links = read("s.txt", f"{words}\n{words} => {words.upper()}\n")
    assert (len(concepts), links) == (3, {(concepts[0], "synonym", concepts[0])})


def test_only_exact_synonyms_of_obo_are_synonyms(read):
    scopes = {"b": "BROAD", "n": "NARROW", "r": "RELATED", "u": "", 'say \\"e\\"': "EXACT"}
    lines = "".join(f'synonym: "{term}" {scope} []\n' for term, scope in scopes.items())
    _, links = read("a.obo", f"[Term]\nid: 1\nname: stop_codon\n{lines}")
    own = 'stop codon/say "e"'
    assert {(own, "broader", "b"), ("n", "broader", own), (own, "related", "u")} < links
    assert (own, "related", "r") in links


@pytest.mark.parametrize("form", ["{}", "7 - {}", '7,"{}"', "7\t{}"])
def test_categories_of_one_name_stay_apart(read, form):
    lines = [form.format(path) for path in ("Cars > Parts, New", "Bikes", "Bikes > Parts, New")]
    concepts, links = read("a.txt", "\n".join(["# Version 3", *lines]))
    assert concepts == ["bikes", "cars", "parts, new", "parts, new"]
    assert links == {("parts, new", "broader", "cars"), ("parts, new", "broader", "bikes")}


@pytest.mark.parametrize("row", ['{n},"{path}"', '"{path}";{n};yes', "{n}\t{path}\tx", "{path}"])
def test_paths_in_a_column_of_a_table(read, row):
    paths = ["category", "Home", "Home > Beds, Small", "Home > Sofas", "Gifts"]
    content = "".join(row.format(n=n, path=path) + "\n" for n, path in enumerate(paths))
    assert read("a.csv", content)[0] == ["beds, small", "gifts", "home", "sofas"]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "a,b,synonym\nc,d,cousin\n", "line 2: expected the relation .* found 'cousin'"),
        ("a.csv", "a,b,synonym\nc,,synonym\n", "line 2: expected two terms"),
        ("a.txt", "poodle,dog\npug,dog\n", "--format solr or --format pairs"),
        ("a.txt", "a, b\nc => d => e\n", "line 2: expected terms on both sides"),
        ("a.txt", "a > b\na >  > c\n", "line 2: expected only a path"),
        ("a.txt", "# nothing\n", "has no terms"),
        ("a.obo", "[Term]\nname: x\n", "line 1: expected an id"),
        ("a.ttl", "<a> <b> <c> .\n<a> s:b <c> .\n", "line 2: expected Turtle"),
        ("a.ttl", '<a> <b> "cut', "expected Turtle"),
        ("a.rdf", RDF.format("\n<skos:Concept>"), "line 2: expected well-formed XML"),
        ("a.xml", "<?xml version='1.0'?><html/>", "root is 'html'"),
        ("a.rdf", f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]>' + RDF.format("&e9;"), "may expand"),
        ("a.rdf", '<!DOCTYPE r [<!ENTITY e SYSTEM "b.txt">]>' + RDF.format("&e;"), "never read"),
    ],
)
def test_a_bad_file_names_its_cause(read, name, content, message):
    with pytest.raises(FeatureStoreError, match=message):
        read(name, content)


def test_an_external_dtd_is_not_read(read, tmp_path):
    (tmp_path / "outside.dtd").write_text('<!ENTITY e "leaked">')
    concept = '<skos:Concept rdf:about="a"><skos:prefLabel>sofa&e;</skos:prefLabel></skos:Concept>'
    doctype = f'<!DOCTYPE rdf:RDF SYSTEM "{(tmp_path / "outside.dtd").as_uri()}">'
    assert read("a.rdf", doctype + RDF.format(concept))[0] == ["sofa"]
