package dev.resilience.shop.login;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class SessionController {
    record Session(@Nullable String shopper) {}

    /** Like every reply, this one also sets the CSRF cookie if it is missing. */
    @GetMapping("/api/session")
    Session session(@Nullable Principal shopper) {
        return new Session(shopper == null ? null : shopper.getName());
    }
}
