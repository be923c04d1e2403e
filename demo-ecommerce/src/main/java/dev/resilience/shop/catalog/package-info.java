/** What the shop sells (P0), and how much of it is left (P2). */
@NullMarked
package dev.resilience.shop.catalog;

import org.jspecify.annotations.NullMarked;
