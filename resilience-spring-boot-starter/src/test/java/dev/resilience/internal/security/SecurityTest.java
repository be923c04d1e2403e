package dev.resilience.internal.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.FeatureOffException;
import dev.resilience.core.Resilience;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContextHolder;
import reactor.core.publisher.Mono;

class SecurityTest {
    @Configuration
    @EnableMethodSecurity
    static class Secured {}

    static class Accounts {
        @PreAuthorize("hasRole('ADMIN')")
        @Degradable(name = "report", fallback = "instead")
        public String report() {
            return "live";
        }

        @Degradable(name = "balance", stale = "1m", fallback = "instead")
        public String balance() {
            return "live for " + SecurityUsers.current();
        }

        @Degradable(name = "balance", stale = "1m")
        public Mono<String> reactiveBalance() {
            return ReactiveSecurityUsers.current().map(user -> "live for " + user);
        }

        String instead() {
            return "fallback";
        }
    }

    private static Authentication user(String name) {
        return new TestingAuthenticationToken(name, "", "ROLE_" + name.toUpperCase(Locale.ROOT));
    }

    private static <T> T as(String name, Supplier<T> call) {
        SecurityContextHolder.getContext().setAuthentication(name == null ? null : user(name));
        return call.get();
    }

    @AfterEach
    void logOut() {
        SecurityContextHolder.clearContext();
    }

    @Test
    void accessIsDeniedBeforeAFallbackIsConsidered() {
        Apps.with(Secured.class, Accounts.class)
                .withPropertyValues("resilience.features.report.state=off")
                .run(context -> {
                    Accounts accounts = context.getBean(Accounts.class);
                    assertThat(as("admin", accounts::report)).isEqualTo("fallback");
                    assertThatThrownBy(() -> as("guest", accounts::report)).isInstanceOf(AccessDeniedException.class);
                });
    }

    @Test
    void aStaleValueServesOnlyTheUserThatItWasMadeFor() {
        Apps.with(Accounts.class).run(context -> {
            Accounts accounts = context.getBean(Accounts.class);
            as("a", accounts::balance);
            as(null, accounts::balance);
            context.getBean(Resilience.class).change("features.balance.state", "off");
            assertThat(as("a", accounts::balance)).isEqualTo("live for a");
            assertThat(as("b", accounts::balance)).isEqualTo("fallback");
            assertThat(as(null, accounts::balance)).isEqualTo("fallback");
        });
    }

    @Test
    void aMonoBelongsToItsSubscriberNotToWhoeverBuiltIt() {
        Apps.with(Accounts.class).run(context -> {
            Mono<String> shared = as("a", context.getBean(Accounts.class)::reactiveBalance);
            Function<String, String> ask =
                    name -> shared.contextWrite(ReactiveSecurityContextHolder.withAuthentication(user(name)))
                            .block();
            assertThat(ask.apply("a")).isEqualTo("live for a");
            context.getBean(Resilience.class).change("features.balance.state", "off");
            assertThat(ask.apply("a")).isEqualTo("live for a");
            assertThatThrownBy(() -> ask.apply("b")).isInstanceOf(FeatureOffException.class);
        });
    }
}
