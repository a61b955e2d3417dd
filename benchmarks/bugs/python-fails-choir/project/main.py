from concerts import plan
from hire import quote

if __name__ == "__main__":
    concert = plan("Spring evensong")
    print(concert.title, concert.singers(), "singers,", quote(concert, scores=3), "pence")
