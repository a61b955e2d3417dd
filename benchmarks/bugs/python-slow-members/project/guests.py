from collections import Counter


def guest_list(event):
    return [f" member{event + n * 311}@example.com" for n in range(300)]


def summarise(store, emails):
    plans = Counter()
    for email in emails:
        member = store.find(email.strip())
        plans[member[1] if member else "visitor"] += 1
    return dict(plans)
