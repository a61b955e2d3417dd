from weakref import WeakKeyDictionary

from analysis import Analysis

_analyses = WeakKeyDictionary()


def analyse(outing):
    if outing not in _analyses:
        _analyses[outing] = Analysis(outing)
    return _analyses[outing]


def split(outing):
    analysis = analyse(outing)
    return round(analysis.seconds / analysis.metres * 500, 1)


def rate(outing):
    return round(len(outing.strokes) / analyse(outing).seconds * 60, 1)
