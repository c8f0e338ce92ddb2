//! Tells the linker that Node.js supplies the Node-API.

fn main() {
    napi_build::setup();
}
