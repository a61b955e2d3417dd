PENCE_PER_COPY = 150
SPARES = 4


def copies(concert):
    return concert.singers() + SPARES


def quote(concert, scores):
    total = copies(concert) * scores * PENCE_PER_COPY
    return total * 9 // 10 if scores >= 5 else total
