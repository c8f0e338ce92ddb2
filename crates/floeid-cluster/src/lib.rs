//! ZooKeeper and SQL lease stores, and segment IDs, for floeid.
