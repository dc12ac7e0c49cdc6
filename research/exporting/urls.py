from django.urls import path

from research.exporting import views

urlpatterns = [
    path("export/", views.page, name="export"),
    path("export/download/", views.download, name="export-download"),
]
