//! Both versions of sqlx on PostgreSQL, with arrays. floeid-cluster's tests cover sqlx 0.9 on the other databases.

use floeid::Id;

use super::{CREATE_ORDERS, IDS, NEGATIVE_ERROR, TOO_LARGE, TOO_LARGE_ERROR, UserId, assert_fails, orders, server};

/// This is a macro because the two versions of sqlx share no trait. They do have the same names, which each test
/// imports.
macro_rules! check_postgres {
    () => {
        let Some(url) = server("FLOEID_TEST_POSTGRES") else { return };
        let db = &mut PgConnection::connect(&url).await.unwrap();
        query(CREATE_ORDERS).execute(&mut *db).await.unwrap();

        let insert = |id: Id, buyer: Option<UserId>| query("INSERT INTO orders VALUES ($1, $2)").bind(id).bind(buyer);
        for (id, buyer) in orders() {
            insert(id, buyer).execute(&mut *db).await.unwrap();
        }
        assert_fails(insert(TOO_LARGE, None).execute(&mut *db).await, TOO_LARGE_ERROR);
        assert_fails(insert(1.into(), Some(TOO_LARGE.into())).execute(&mut *db).await, TOO_LARGE_ERROR);
        let rows = query_as::<_, (Id, Option<UserId>)>("SELECT id, buyer FROM orders ORDER BY id");
        assert_eq!(rows.fetch_all(&mut *db).await.unwrap(), orders());

        let among = "SELECT array_agg(id ORDER BY id) FROM orders WHERE id = ANY($1)";
        let users = IDS.map(UserId::from);
        let found: Vec<UserId> = query_scalar(among).bind(&IDS[1..]).fetch_one(&mut *db).await.unwrap();
        assert_eq!(found, users[1..]);
        let found: Vec<Id> = query_scalar(among).bind(users.to_vec()).fetch_one(&mut *db).await.unwrap();
        assert_eq!(found, IDS);

        assert_fails(query_scalar::<_, Id>("SELECT -1::BIGINT").fetch_one(&mut *db).await, NEGATIVE_ERROR);
        let negative = query_scalar::<_, Vec<UserId>>("SELECT ARRAY[1, -1]::BIGINT[]");
        assert_fails(negative.fetch_one(&mut *db).await, NEGATIVE_ERROR);
        // A float has eight bytes too, and must not be taken for an ID.
        assert_fails(query_scalar::<_, UserId>("SELECT 1.5::FLOAT8").fetch_one(&mut *db).await, "mismatched types");
        assert_fails(query(among).bind([IDS[0], TOO_LARGE]).execute(&mut *db).await, TOO_LARGE_ERROR);
    };
}

#[tokio::test]
async fn version_08() {
    use sqlx_core08::connection::Connection;
    use sqlx_core08::query::query;
    use sqlx_core08::query_as::query_as;
    use sqlx_core08::query_scalar::query_scalar;
    use sqlx_postgres08::PgConnection;

    check_postgres!();
}

#[tokio::test]
async fn version_09() {
    use sqlx::{Connection, PgConnection, query, query_as, query_scalar};

    check_postgres!();
}
