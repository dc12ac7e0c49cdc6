from django import template

from annotation import outbox

register = template.Library()
register.filter("outbox_owner", outbox.owner)
