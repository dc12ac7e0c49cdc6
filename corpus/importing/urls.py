from django.urls import path

from corpus.importing import setup_views, views

urlpatterns = [
    path("import/", views.page, name="import"),
    path("import/start/", views.start, name="import-start"),
    path("import/pieces/", views.pieces, name="import-pieces"),
    path("import/check/", views.check, name="import-check"),
    path("jobs/<int:pk>/import/", views.decide, name="import-decide"),
    path("sessions/<int:pk>/setup/", setup_views.page, name="session-setup"),
    path("sessions/<int:pk>/setup/preview/", setup_views.preview, name="session-setup-preview"),
]
