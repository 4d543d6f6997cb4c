name: base
limits: { timeout: long, max_items: 5, max_chars: 6000, rate: 1000/second, rate_per_caller: 1000/second }
mask:
  fields: [phone]
  patterns: [email, { regex: "VIP-[0-9]+" }]
  reveal: [token]
sources:
  crm: { sql: customers.sql }
