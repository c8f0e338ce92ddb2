//! Diesel on PostgreSQL, whose backend copies a bound value's bytes, and on SQLite, whose backend borrows the value.

use diesel::prelude::*;
use diesel::sql_types::{Array, BigInt};
use diesel_async::AsyncPgConnection;
use diesel_async::async_connection_wrapper::AsyncConnectionWrapper;
use floeid::Id;

use super::{CREATE_ORDERS, IDS, NEGATIVE_ERROR, TOO_LARGE, TOO_LARGE_ERROR, UserId, assert_fails, server};

diesel::table! {
    orders (id) {
        id -> BigInt,
        buyer -> Nullable<BigInt>,
    }
}

#[derive(Debug, PartialEq, AsChangeset, Identifiable, Insertable, Queryable, Selectable)]
struct Order {
    id: Id,
    buyer: Option<UserId>,
}

/// This is a macro because a function for both connection types would need a very long list of trait bounds.
macro_rules! check_database {
    ($db:ident) => {
        diesel::sql_query(CREATE_ORDERS).execute($db).unwrap();
        let rows: Vec<_> = super::orders().into_iter().map(|(id, buyer)| Order { id, buyer }).collect();
        let all = orders::table.select(Order::as_select()).order(orders::id);
        diesel::insert_into(orders::table).values(&rows).execute($db).unwrap();
        assert_eq!(all.load::<Order>($db).unwrap(), rows);
        assert_eq!(orders::table.find(IDS[1]).first::<Order>($db).unwrap(), rows[1]);
        let bought = orders::table.select(orders::id).filter(orders::buyer.eq(UserId::from(IDS[1])));
        assert_eq!(bought.load::<Id>($db).unwrap(), [IDS[2]]);
        assert_eq!(all.filter(orders::id.eq_any(&IDS[1..])).load::<Order>($db).unwrap(), rows[1..]);

        let too_large = Order { id: TOO_LARGE, buyer: None };
        assert_fails(diesel::insert_into(orders::table).values(&too_large).execute($db), TOO_LARGE_ERROR);
        let too_large = Order { id: IDS[0], buyer: Some(TOO_LARGE.into()) };
        assert_fails(diesel::update(&too_large).set(&too_large).execute($db), TOO_LARGE_ERROR);
        assert_eq!(all.load::<Order>($db).unwrap(), rows);

        diesel::sql_query("INSERT INTO orders VALUES (-1, -1)").execute($db).unwrap();
        assert_fails(orders::table.select(orders::id).load::<Id>($db), NEGATIVE_ERROR);
        assert_fails(orders::table.select(orders::buyer).load::<Option<UserId>>($db), NEGATIVE_ERROR);
    };
}

#[test]
fn postgres() {
    let Some(url) = server("FLOEID_TEST_POSTGRES") else { return };
    let db = &mut AsyncConnectionWrapper::<AsyncPgConnection>::establish(&url).unwrap();
    check_database!(db);

    let array = |ids: &[Id]| diesel::select(ids.to_vec().into_sql::<Array<BigInt>>());
    assert_eq!(array(&IDS).get_result::<Vec<UserId>>(db).unwrap(), IDS.map(UserId::from));
    assert_fails(array(&[IDS[0], TOO_LARGE]).get_result::<Vec<Id>>(db), TOO_LARGE_ERROR);
}

#[test]
fn sqlite() {
    let db = &mut SqliteConnection::establish(":memory:").unwrap();
    check_database!(db);
}
