from club.models import Member


def join(email, renews_on):
    return Member.objects.create(email=email.lower(), renews_on=renews_on)


def cancel(member, reason):
    member.active = False
    member.reason = reason.strip()
    member.save(update_fields=["reason"])
