from django.urls import include, path

from research.views import kept, query, tokens

urlpatterns = [
    path("query/", query.query, name="query"),
    path("query/download", query.download, name="query-download"),
    path("query/queue", query.queue, name="query-queue"),
    path("query/save", kept.save, name="query-save"),
    path("query/saved/<int:pk>/delete", kept.delete_saved, name="saved-delete"),
    path("query/freeze", kept.freeze, name="query-freeze"),
    path("query/frozen/<int:pk>/", kept.frozen, name="frozen"),
    path("query/frozen/<int:pk>/download", kept.download_frozen, name="frozen-download"),
    path("query/frozen/<int:pk>/delete", kept.delete_frozen, name="frozen-delete"),
    path("query/tokens/", tokens.listing, name="tokens"),
    path("query/tokens/<int:pk>/revoke", tokens.revoke, name="token-revoke"),
    path("api/", include("research.api.urls")),
]
