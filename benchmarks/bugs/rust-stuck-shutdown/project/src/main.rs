mod outbox;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

fn main() {
    let outbox = Arc::new(outbox::Outbox::default());
    let sender = thread::spawn({
        let outbox = outbox.clone();
        move || {
            while let Some(mail) = outbox.next() {
                println!("sent {mail}");
            }
        }
    });
    outbox.post("welcome".into());
    thread::sleep(Duration::from_millis(200));
    outbox.close();
    sender.join().unwrap();
}
