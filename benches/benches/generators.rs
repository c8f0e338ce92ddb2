//! Each contender under criterion, for comparing one change with the next:
//! `cargo bench -p floeid-benches --bench generators -- FILTER`.

use std::time::Duration;

use criterion::{BenchmarkId, Criterion, Throughput};
use floeid_benches::{BATCH, THREADS, contenders};

fn main() {
    let quick = Criterion::default().warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    let (mut criterion, contenders) = (quick.sample_size(20).configure_from_args(), contenders());
    for threads in THREADS {
        let mut group = criterion.benchmark_group(format!("{threads} threads"));
        group.throughput(Throughput::Elements((threads * BATCH) as u64));
        for contender in &contenders {
            group.bench_function(BenchmarkId::from_parameter(contender.name), |bencher| {
                bencher.iter_custom(|iterations| contender.time(threads, iterations as usize * BATCH));
            });
        }
        group.finish();
    }
    criterion.final_summary();
}
