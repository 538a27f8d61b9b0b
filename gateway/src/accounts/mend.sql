-- Makes the rows that a repair saved agree with each other.

DELETE FROM credentials WHERE user_id NOT IN (SELECT id FROM users) AND user_id IS NOT NULL;
DELETE FROM guests WHERE issuer_id NOT IN (SELECT id FROM credentials);
DELETE FROM guest_tokens WHERE guest_id NOT IN (SELECT id FROM guests);
