/** What each shopper has looked at (P3). */
@NullMarked
package dev.resilience.shop.activity;

import org.jspecify.annotations.NullMarked;
