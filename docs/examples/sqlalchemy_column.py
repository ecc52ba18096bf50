"""SQLAlchemy columns that pkseed fills: a snowflake ID, and a serial number of the row's own tenant."""
import os
from typing import Any

from sqlalchemy import BigInteger, Column, String
from sqlalchemy.orm import declarative_base

import pkseed

client = pkseed.Client(os.environ["PKSEED_URLS"], token=os.environ.get("PKSEED_TOKEN"))
Base: Any = declarative_base()


def next_id() -> int:
    return client.id()


def next_number(context: Any) -> str:
    """A rollback skips the number, so this is for a cached or a strict type, and not for a gapless one."""
    return client.serial("order", scope=context.get_current_parameters()["tenant"])


class Order(Base):
    __tablename__ = "orders"

    id = Column(BigInteger, primary_key=True, autoincrement=False, default=next_id)
    tenant = Column(String(64), nullable=False)
    number = Column(String(128), nullable=False, unique=True, default=next_number)
