INSERT INTO customers (id, name, city, phone, notes, deleted) VALUES
    (1, 'Customer 1', 'Oslo', '555-0101', 'private', 0),
    (2, 'Customer 2', '上海', '555-0102', 'private', 0),
    (3, 'Customer 3', 'Oslo', '555-0103', 'private', 0),
    (4, 'Customer 4', '上海', '555-0104', 'private', 1),
    (5, 'Customer 5', 'Oslo', '555-0105', 'private', 0),
    (6, 'Customer 6', '上海', '555-0106', 'private', 0),
    (7, 'Customer 7', 'Oslo', '555-0107', 'private', 0),
    (8, 'Customer 8', '上海', '555-0108', 'private', 0),
    (9, 'Customer 9', 'Oslo', '555-0109', 'private', 0),
    (10, 'Customer 10', '上海', '555-0110', 'private', 0),
    (11, 'Customer 11', 'Oslo', '555-0111', 'private', 0),
    (12, 'Customer 12', '上海', '555-0112', 'private', 0),
    (13, 'Customer 13', 'Oslo', '555-0113', 'private', 0);
