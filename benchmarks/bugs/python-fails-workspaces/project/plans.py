PLANS = {
    "free": {"limits": {"seats": 3, "projects": 2}, "features": {"sso": False}},
    "team": {"limits": {"seats": 25, "projects": 50}, "features": {"sso": True}},
}


def merge(target, changes):
    for key, value in changes.items():
        if isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


def settings_for(plan, overrides):
    settings = PLANS[plan].copy()
    merge(settings, overrides)
    return settings
