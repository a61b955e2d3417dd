use crate::releases::Releases;

fn releases() -> Releases {
    Releases::parse(
        "doorbell 1.4.0\ndoorbell v1.4.2\ndoorbell 2.0\nthermostat 2.9.0\nthermostat 2.9.1\nthermostat 2.10.0",
    )
}

#[test]
fn offers_patch() {
    assert_eq!(releases().update_for("doorbell", "1.4.0").as_deref(), Some("1.4.2"));
}

#[test]
fn stays_on_the_same_major() {
    assert_eq!(releases().update_for("doorbell", "1.4.2"), None);
}

#[test]
fn offers_feature_release() {
    assert_eq!(releases().update_for("thermostat", "2.9.1").as_deref(), Some("2.10.0"));
}

#[test]
fn unknown_model_gets_nothing() {
    assert_eq!(releases().update_for("kettle", "1.0.0"), None);
}
