import gc

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

application = get_wsgi_application()

# Each full garbage collection would walk all the imported code, and stall a request for 0.1 s or more.
reverse("login")  # imports every view
gc.freeze()
