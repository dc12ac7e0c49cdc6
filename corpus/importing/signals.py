from django.dispatch import Signal

# folder, destination, speaker, report, progress: the folder is a whole-corpus archive. It holds verdicts, of which
# this app knows nothing, so the app that writes archives reads it.
archive_found = Signal()
