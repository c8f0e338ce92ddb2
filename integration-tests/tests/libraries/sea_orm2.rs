//! SeaORM on all three databases, as each treats an ID that fits no `BIGINT` in its own way.

use floeid::Id;
use sea_orm::sea_query::ValueType;
use sea_orm::{
    ActiveModelTrait, ColumnTrait, ConnectOptions, ConnectionTrait, Database, DatabaseConnection, DbErr, EntityTrait,
    IntoActiveModel, ModelTrait, QueryFilter, QueryOrder, Schema, Value,
};

use super::{IDS, NEGATIVE_ERROR, TOO_LARGE, UserId, assert_fails, orders, server};

mod order {
    use floeid::{Id, TypedId};
    use sea_orm::entity::prelude::*;

    use crate::UserId;

    pub type OrderId = TypedId<Model>;

    #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "orders")]
    pub struct Model {
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: OrderId,
        pub buyer: Option<UserId>,
        pub receipt: Id,
    }

    #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}

    impl ActiveModelBehavior for ActiveModel {}
}

async fn all(db: &DatabaseConnection) -> Result<Vec<order::Model>, DbErr> {
    order::Entity::find().order_by_asc(order::Column::Id).all(db).await
}

/// Runs the checks that hold on every database. Returns the outcome of inserting an ID that fits no `BIGINT`, as each
/// database refuses that in its own words.
async fn check_database(url: &str) -> Result<u64, DbErr> {
    let mut options = ConnectOptions::new(url);
    // A temporary table belongs to one connection.
    options.max_connections(1);
    let db = &Database::connect(options).await.unwrap();
    db.execute(Schema::new(db.get_database_backend()).create_table_from_entity(order::Entity).temporary())
        .await
        .unwrap();

    let model = |(id, buyer): (Id, Option<UserId>)| order::Model { id: id.into(), buyer, receipt: id };
    let rows: Vec<_> = orders().into_iter().map(model).collect();
    for row in &rows {
        assert_eq!(&row.clone().into_active_model().insert(db).await.unwrap(), row);
    }
    assert_eq!(all(db).await.unwrap(), rows);
    assert_eq!(order::Entity::find_by_id(rows[1].id).one(db).await.unwrap().as_ref(), Some(&rows[1]));
    let among = order::Entity::find().filter(order::Column::Receipt.is_in([IDS[2], Id::from(5)]));
    assert_eq!(among.all(db).await.unwrap(), rows[2..]);

    // Looking for an ID that is too large may be an error. It must never find the row of the next lower ID, or of 0.
    let found = order::Entity::find_by_id(TOO_LARGE).one(db).await;
    assert_eq!(found.ok().flatten(), None);

    db.execute_unprepared("UPDATE orders SET buyer = -1").await.unwrap();
    assert_fails(all(db).await, NEGATIVE_ERROR);
    db.execute_unprepared("DELETE FROM orders").await.unwrap();

    let inserted = order::Entity::insert(model((TOO_LARGE, None)).into_active_model()).exec_without_returning(db).await;
    match inserted {
        Ok(_) => assert_fails(all(db).await, "mismatched types"),
        Err(_) => assert_eq!(all(db).await.unwrap(), []),
    }
    inserted
}

#[tokio::test]
async fn postgres() {
    let Some(url) = server("FLOEID_TEST_POSTGRES") else { return };
    assert_fails(check_database(&url).await, "is of type bigint but expression is of type text");
}

#[tokio::test]
async fn mysql() {
    let Some(url) = server("FLOEID_TEST_MYSQL") else { return };
    assert_fails(check_database(&url).await, "for column");
}

#[tokio::test]
async fn sqlite() {
    assert_fails(check_database("sqlite::memory:").await, "datatype mismatch");
}

#[test]
fn every_id_comes_back_from_a_value_and_nothing_else_does() {
    for id in [IDS[0], IDS[2], TOO_LARGE, Id::from(u64::MAX)] {
        let mut row = order::Model { id: IDS[1].into(), buyer: None, receipt: IDS[1] };
        row.set(order::Column::Receipt, id.into());
        assert_eq!(row.receipt, id);
    }
    for value in [Value::from(-1_i64), Value::from("7"), Value::from("9223372036854775808"), Value::BigInt(None)] {
        assert!(<Id as ValueType>::try_from(value).is_err());
    }
}
