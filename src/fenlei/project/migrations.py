"""The steps from each project format to the next.

They run inside the transaction of the first change, so a kill or a full disk leaves the older
format whole. A file that is only read is never migrated: `store` must read every format.
"""

import sqlite3


def _to_format_2(connection: sqlite3.Connection) -> None:
    # The summary's code and values, as JSON. Earlier changes have only their English.
    connection.execute("ALTER TABLE changes ADD COLUMN message TEXT")


_STEPS = {2: _to_format_2}
FORMAT = max(_STEPS)


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the file to `FORMAT`, in the transaction that is open."""
    present = connection.execute("PRAGMA user_version").fetchone()[0]
    for version, step in _STEPS.items():
        if version > present:
            step(connection)
            connection.execute(f"PRAGMA user_version = {version}")
