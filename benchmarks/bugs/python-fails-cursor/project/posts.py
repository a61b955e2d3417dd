POSTS = [{"id": number, "title": f"Post {number}"} for number in range(1, 100)]


def newer_than(last_seen, limit):
    found = [post for post in POSTS if post["id"] > last_seen]
    return found[:limit]
