package dev.resilience.internal.jdbc;

import org.junit.jupiter.api.Nested;

class H2MemoryTest {
    @Nested
    class Statements extends StatementsContract {
        @Override
        String url() {
            return "jdbc:h2:mem:statements";
        }
    }

    @Nested
    class Writes extends WritesContract {
        @Override
        String url() {
            return "jdbc:h2:mem:writes";
        }
    }

    @Nested
    class Commits extends CommitsContract {
        @Override
        String url() {
            return "jdbc:h2:mem:commits";
        }
    }
}
