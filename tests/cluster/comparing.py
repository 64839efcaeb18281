from pandas.testing import assert_frame_equal


def assert_same_set(found, expected):
    assert_frame_equal(found.to_pandas(), expected.to_pandas(), check_exact=True)
    assert found.vocabulary == expected.vocabulary
    assert (found.to_sparse()[0] != expected.to_sparse()[0]).nnz == 0


def builds(store):
    with store.engine.connect() as connection:
        query = "SELECT tablename FROM pg_tables WHERE starts_with(tablename, 'build_')"
        return connection.exec_driver_sql(query).scalars().all()
