"""Small lexicon files to load, and the rows that they give."""


def rows(store, query):
    with store.engine.connect() as connection:
        return [tuple(row) for row in connection.exec_driver_sql(query)]


def write(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def rule(x, y, features="Lexical=1"):
    return f"[NN] ||| {x} ||| {y} ||| {features} ||| 0-0"


def derived(store, column="neglogp_y_given_x"):
    query = f"SELECT x, y, exp(-{column}) FROM store.ppdb_rules WHERE derived"
    return {(x, y): probability for x, y, probability in rows(store, query)}
