/** Puts the shop's features together into a page. */
@NullMarked
package dev.resilience.shop.storefront;

import org.jspecify.annotations.NullMarked;
