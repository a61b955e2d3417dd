mod reconcile;
mod reference;

use reconcile::{reconcile, Transfer};
use reference::Reference;

fn transfers(channel: &str, count: u32) -> Vec<Transfer> {
    (0..count)
        .map(|n| {
            let text = format!("{}/20240514/{n}", 100 + n % 2);
            Transfer {
                reference: Reference::parse(&text, channel).expect("valid reference"),
                cents: i64::from(n % 977) * 100 + 99,
            }
        })
        .collect()
}

fn main() {
    let ledger = transfers("ledger", 15_000);
    let mut statement = transfers("statement", 15_003);
    statement[17].cents += 100;

    let report = reconcile(&ledger, &statement);
    println!("{} matched", report.matched);
    for reference in report.disputed {
        println!("check {} from the {}", reference.serial, reference.channel);
    }
}
