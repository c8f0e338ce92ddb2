//! The traits of postgres-types, tested through tokio-postgres.

use floeid::Id;
use tokio_postgres::NoTls;

use super::{CREATE_ORDERS, IDS, NEGATIVE_ERROR, TOO_LARGE, TOO_LARGE_ERROR, UserId, assert_fails, orders, server};

#[tokio::test]
async fn postgres() {
    let Some(url) = server("FLOEID_TEST_POSTGRES") else { return };
    let (db, connection) = tokio_postgres::connect(&url, NoTls).await.unwrap();
    tokio::spawn(connection);
    db.execute(CREATE_ORDERS, &[]).await.unwrap();

    let insert = "INSERT INTO orders VALUES ($1, $2)";
    for (id, buyer) in orders() {
        db.execute(insert, &[&id, &buyer]).await.unwrap();
    }
    assert_fails(db.execute(insert, &[&TOO_LARGE, &None::<UserId>]).await, TOO_LARGE_ERROR);
    assert_fails(db.execute(insert, &[&Id::from(1), &UserId::from(TOO_LARGE)]).await, TOO_LARGE_ERROR);
    let rows = db.query("SELECT id, buyer FROM orders ORDER BY id", &[]).await.unwrap();
    assert_eq!(rows.iter().map(|row| (row.get(0), row.get(1))).collect::<Vec<_>>(), orders());

    let among = "SELECT array_agg(id ORDER BY id) FROM orders WHERE id = ANY($1)";
    let found = db.query_one(among, &[&&IDS[1..]]).await.unwrap();
    assert_eq!(found.get::<_, Vec<UserId>>(0), [IDS[1].into(), IDS[2].into()]);
    assert_fails(db.query_one(among, &[&vec![IDS[0], TOO_LARGE]]).await, TOO_LARGE_ERROR);

    let odd = db.query_one("SELECT -1::BIGINT, 1.5::FLOAT8", &[]).await.unwrap();
    assert_fails(odd.try_get::<_, Id>(0), NEGATIVE_ERROR);
    assert_fails(odd.try_get::<_, UserId>(0), NEGATIVE_ERROR);
    // A float has eight bytes too, and must not be taken for an ID.
    assert_fails(odd.try_get::<_, Id>(1), "cannot convert");
    assert_fails(odd.try_get::<_, UserId>(1), "cannot convert");
    assert_fails(db.query_one("SELECT $1::FLOAT8", &[&IDS[1]]).await, "cannot convert");
    assert_fails(db.query_one("SELECT $1::FLOAT8", &[&UserId::from(IDS[1])]).await, "cannot convert");
}
