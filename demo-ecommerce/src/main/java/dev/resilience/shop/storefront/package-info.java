/** Puts the shop's features together into a page, and says which of them are switched off. */
@NullMarked
package dev.resilience.shop.storefront;

import org.jspecify.annotations.NullMarked;
