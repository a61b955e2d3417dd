EPISODES = [
    {"title": "Trailer", "seconds": 90},
    {"title": "Welcome", "seconds": 600},
    {"title": "Interview", "seconds": 4200},
]

if __name__ == "__main__":
    for episode in EPISODES:
        print(episode["title"], episode["seconds"] // 60, "min")
