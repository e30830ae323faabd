use super::*;

/// The legal moves of a mover whose checkers are on these places, against an opponent on these of the mover's points.
fn legal(own: &[usize], other: &[usize], roll: [u8; 2]) -> String {
    let mut board = Board { own: [0; BAR + 1], other: [0; BAR + 1] };
    own.iter().for_each(|&place| board.own[place] += 1);
    other.iter().for_each(|&point| board.other[board::opposite(point)] += 1);
    board.own[OFF] = board::CHECKERS - own.len() as u8;
    let state = BackgammonState { board, mover: Some(Side::First), dice: Some(Dice::new(Roll(roll))), reached: [0; 2] };
    let mut actions = Vec::new();
    Backgammon.legal(&state, &mut actions);
    actions.into_iter().map(|action| Backgammon.action_name(&state, action)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_checker_on_the_bar_enters_first_or_its_side_passes() {
    assert_eq!(legal(&[BAR, 8], &[19, 19], [6, 3]), "bar/22");
    assert_eq!(legal(&[BAR, 8], &[19, 19, 22, 22], [6, 3]), "pass");
}

#[test]
fn both_dice_are_played_if_they_can_and_else_the_higher() {
    assert_eq!(legal(&[24, 8], &[18, 18, 2, 2, 1, 1], [6, 1]), "24/23");
    assert_eq!(legal(&[24], &[17, 17], [6, 1]), "24/18");
}

#[test]
fn a_higher_die_bears_off_only_the_rearmost_checker_and_only_from_home() {
    assert_eq!(legal(&[4, 2], &[], [6, 6]), "4/off");
    assert_eq!(legal(&[7, 2], &[], [2, 2]), "7/5");
    assert_eq!(legal(&[3, 3, 2], &[], [6, 3]), "3/off");
}

#[test]
fn the_higher_die_of_the_opening_roll_begins_and_a_hit_sends_a_checker_to_the_bar() {
    let rules = crate::games::registry().rules("backgammon").unwrap();
    assert_eq!(rules.position(&["1-3"]).unwrap().turn(), Turn::Move(Side::Second));
    assert!(rules.position(&["3-3"]).is_err());
    let position = rules.position(&["2-1", "13/11", "6/5", "1-4", "24/20*", "24/23", "6-2"]).unwrap();
    assert_eq!(position.legal_actions().len(), 1);
    assert_eq!(position.action_name(position.legal_actions()[0]), "bar/23");
}
