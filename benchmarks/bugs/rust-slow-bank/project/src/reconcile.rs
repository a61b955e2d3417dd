use std::collections::HashMap;

use crate::reference::Reference;

pub struct Transfer {
    pub reference: Reference,
    pub cents: i64,
}

#[derive(Default)]
pub struct Report {
    pub matched: usize,
    pub disputed: Vec<Reference>,
}

pub fn reconcile(ledger: &[Transfer], statement: &[Transfer]) -> Report {
    let mut open = HashMap::with_capacity(ledger.len());
    for transfer in ledger {
        open.insert(&transfer.reference, transfer.cents);
    }
    let mut report = Report::default();
    for transfer in statement {
        match open.remove(&transfer.reference) {
            Some(cents) if cents == transfer.cents => report.matched += 1,
            _ => report.disputed.push(transfer.reference.clone()),
        }
    }
    report.disputed.extend(open.into_keys().cloned());
    report.disputed.sort_by_key(|reference| reference.serial);
    report
}
