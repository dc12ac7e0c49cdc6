from django.urls import path

from modeling.head import views

urlpatterns = [
    path("takes/<int:pk>/head/", views.head, name="take-head"),
    path("takes/<int:pk>/head/clip/", views.clip, name="take-clip"),
]
