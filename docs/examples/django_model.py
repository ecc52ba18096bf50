"""A Django model whose invoices have gapless numbers. Commit the draft first, and then call `finalize`."""
import contextlib
import os
import uuid

from django.db import models, transaction

import pkseed

client = pkseed.Client(os.environ["PKSEED_URLS"], token=os.environ.get("PKSEED_TOKEN"))


class Invoice(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    tenant = models.CharField(max_length=64)
    number = models.CharField(max_length=128, null=True)  # none while it is a draft

    class Meta:
        app_label = "billing"
        constraints = [models.UniqueConstraint(fields=["tenant", "number"], name="one_invoice_a_number")]

    def finalize(self) -> None:
        """If this fails or is rolled back, call it again: the draft's ID fetches the same number."""
        with transaction.atomic():
            self._lock()
            self.number = client.serial("invoice", scope=self.tenant, key=self.id)
            self.save(update_fields=["number"])

    def abandon(self) -> None:
        """Deletes a draft, and voids any number that a failed `finalize` took for it."""
        with transaction.atomic():
            if self._lock().number:
                raise ValueError("this invoice is no longer a draft")

            with contextlib.suppress(pkseed.NotFoundError):
                client.serial_void("invoice", "abandoned", scope=self.tenant, key=self.id)
            self.delete()

    def _lock(self) -> "Invoice":
        stored: Invoice = Invoice.objects.select_for_update().get(pk=self.pk)
        return stored
