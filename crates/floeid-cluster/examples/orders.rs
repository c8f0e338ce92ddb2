//! An axum service that keeps orders in PostgreSQL, and leases its node from the same database.
//!
//! ```sh
//! DATABASE_URL=postgres://localhost/shop cargo run -p floeid-cluster --example orders
//! curl localhost:3000/orders -H 'content-type: application/json' -d '{"item": "tea"}'
//! curl localhost:3000/orders/ID
//! ```

use std::{env, io};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use floeid::{Generator, Id};
use floeid_cluster::SqlStore;
use serde::{Deserialize, Serialize};
use sqlx::PgPool;

#[derive(Clone)]
struct Shop {
    ids: Generator,
    database: PgPool,
}

#[derive(Deserialize)]
struct NewOrder {
    item: String,
}

#[derive(Serialize)]
struct Order {
    /// A string in JSON, and a BIGINT in the table.
    id: Id,
    item: String,
}

async fn place(State(shop): State<Shop>, Json(NewOrder { item }): Json<NewOrder>) -> Result<Json<Order>, StatusCode> {
    let id = shop.ids.next_id_async().await.map_err(unavailable)?;
    let insert = sqlx::query("INSERT INTO orders (id, item) VALUES ($1, $2)").bind(id).bind(&item);
    insert.execute(&shop.database).await.map_err(unavailable)?;
    Ok(Json(Order { id, item }))
}

async fn show(State(shop): State<Shop>, Path(id): Path<Id>) -> Result<Json<Order>, StatusCode> {
    // An ID of 2^63 or more doesn't fit a BIGINT, so no order has it.
    i64::try_from(id).map_err(|_| StatusCode::NOT_FOUND)?;
    let select = sqlx::query_as("SELECT id, item FROM orders WHERE id = $1").bind(id);
    let row = select.fetch_optional(&shop.database).await.map_err(unavailable)?;
    row.map(|(id, item)| Json(Order { id, item })).ok_or(StatusCode::NOT_FOUND)
}

fn unavailable(error: impl std::error::Error) -> StatusCode {
    eprintln!("error: {error}");
    StatusCode::SERVICE_UNAVAILABLE
}

/// Ends at Ctrl-C, or at the SIGTERM that Kubernetes, Docker and systemd stop a service with.
#[cfg(unix)]
fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = env::var("DATABASE_URL").map_err(|_| "set DATABASE_URL to a postgres:// URL")?;
    let database = PgPool::connect(&url).await?;
    sqlx::query("CREATE TABLE IF NOT EXISTS orders (id BIGINT PRIMARY KEY, item TEXT NOT NULL)")
        .execute(&database)
        .await?;

    // Every replica runs this same line, and gets a node of its own. `build` blocks, which is fine before serving
    // starts.
    let ids = Generator::builder().store(SqlStore::new(&url)?).service("orders").build()?;

    let routes = Router::new().route("/orders", post(place)).route("/orders/{id}", get(show));
    let listener = tokio::net::TcpListener::bind(env::var("LISTEN").as_deref().unwrap_or("127.0.0.1:3000")).await?;
    let stop = stop_requested()?;
    println!("listening on {}", listener.local_addr()?);
    axum::serve(listener, routes.with_state(Shop { ids: ids.clone(), database })).with_graceful_shutdown(stop).await?;
    // Frees the node now. After a crash it stays taken until its lease ends.
    Ok(ids.close()?)
}
