/* The manual's reference for operations, made from their table. */
#pragma once

void reference_print(void); /* as Markdown */
