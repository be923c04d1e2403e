package dev.resilience.shop.checkout;

import dev.resilience.annotation.BusinessError;

/** Running out of stock is not a failure, so this exception never opens a breaker. */
@BusinessError
class SoldOutException extends RuntimeException {
    SoldOutException(String product) {
        super("We do not have enough of \"" + product + "\" left.");
    }
}
