package com.example.shop.everything;

import dev.resilience.core.RateLimitedException;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

/** The tests of a {@code @DataJpaTest}, which Boot 3.5 and 4 keep in different packages. */
abstract class Slices {
    @Autowired Notes notes;

    abstract static class Unguarded extends Slices {
        @Test
        void aSliceHasNoGuards() {
            notes.save(new Note());
            assertThat(notes.countByIdLessThan(1)).isEqualTo(1);
            assertThat(notes.countByIdLessThan(1)).isEqualTo(1);
        }
    }

    abstract static class Guarded extends Slices {
        @Test
        void aSecondCountIsRefused() {
            notes.save(new Note());
            assertThat(notes.countByIdLessThan(1)).isEqualTo(1);
            assertThatThrownBy(() -> notes.countByIdLessThan(1)).isInstanceOf(RateLimitedException.class);
        }

        @Test
        void repositoriesWithOneBaseHaveTheirOwnGuards(@Autowired Drafts drafts, @Autowired Archive archive) {
            assertThat(drafts.findAll()).isEmpty();
            assertThat(archive.findAll()).isEmpty();
            assertThatThrownBy(drafts::findAll).hasMessageContaining("\"drafts-find-all\"");
        }
    }
}
