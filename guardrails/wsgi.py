import gc

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

application = get_wsgi_application()

# Requests leave cycles, unlike jobs, and a garbage collection stalls whichever one is running.
# To keep collections short, they come often and skip the imported code.
reverse("login")  # imports every view
gc.freeze()
gc.set_threshold(5_000)
