"""A writer that follows the SQL of the Java service that pkseed can run beside."""
from typing import Any, Optional

import psycopg2
import pymysql


def reserve(connection: Any, name: str, step: int) -> Optional[range]:
    """The numbers reserved, or None after eleven lost races."""
    with connection.cursor() as cursor:
        for _ in range(11):
            cursor.execute("SELECT value, version FROM pk_seed WHERE type = %s", [name])
            row = cursor.fetchone()
            if not row:
                try:
                    cursor.execute("INSERT INTO pk_seed VALUES (%s, %s, 1)", [name, step])
                except (pymysql.IntegrityError, psycopg2.IntegrityError):
                    return None
                return range(1, step + 1)

            cursor.execute("UPDATE pk_seed SET value = %s, version = version + 1 WHERE type = %s AND version = %s",
                           [row[0] + step, name, row[1]])
            if cursor.rowcount:
                return range(row[0] + 1, row[0] + step + 1)
    return None
