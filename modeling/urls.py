from django.urls import path

from modeling.views import speaker

urlpatterns = [path("speakers/<int:pk>/", speaker.page, name="speaker")]
