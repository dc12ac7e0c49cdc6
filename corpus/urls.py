from django.urls import path

from corpus.views import health, jobs, speakers

urlpatterns = [
    path("", speakers.home, name="home"),
    path("health", health.health, name="health"),
    path("sessions/<int:pk>/", speakers.session, name="session"),
    path("jobs/", jobs.job_list, name="jobs"),
    path("jobs/<int:pk>/", jobs.job_detail, name="job"),
    path("jobs/<int:pk>/cancel/", jobs.cancel, name="job-cancel"),
    path("jobs/<int:pk>/retry/", jobs.retry, name="job-retry"),
]
