from datetime import timedelta

from club.models import Member


def due(today):
    soon = today + timedelta(days=7)
    members = Member.objects.filter(active=True, renews_on__range=(today, soon))
    return sorted(member.email for member in members)
