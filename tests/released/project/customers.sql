CREATE TABLE customers (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    city TEXT,
    phone TEXT,
    notes TEXT,
    deleted INTEGER NOT NULL DEFAULT 0
);
