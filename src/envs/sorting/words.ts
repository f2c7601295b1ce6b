/** Model-labelled: a language model chose and sorted these words. Stored runs depend on them and on their order. */
const LISTS = {
  animal:
    'dog cat horse cow sheep goat pig rabbit tiger lion bear wolf fox deer monkey zebra giraffe elephant mouse ' +
    'squirrel eagle owl sparrow parrot shark whale dolphin frog snake turtle beetle spider',
  food:
    'bread cheese butter rice pasta soup pizza sausage bacon omelette pancake biscuit cake honey yogurt ' +
    'sandwich salad noodles porridge burger pudding chocolate cereal steak pie toast jam muffin waffle stew ' +
    'dumpling pretzel',
  clothing:
    'shirt coat jacket dress skirt sweater scarf glove sock hat cap boot sandal blouse vest apron raincoat ' +
    'cardigan jeans trousers shorts mitten slipper gown robe uniform hoodie tuxedo pajamas bikini kimono ' +
    'poncho',
  vehicle:
    'car bus truck train tram bicycle motorcycle scooter van taxi tractor ambulance boat ship ferry yacht ' +
    'canoe submarine airplane helicopter glider jeep limousine wagon sled kayak locomotive bulldozer minivan ' +
    'moped trolley rickshaw',
  tool:
    'hammer saw drill wrench screwdriver pliers chisel shovel rake axe spade hoe crowbar mallet trowel ' +
    'scissors clamp sandpaper pickaxe sickle shears hatchet tweezers spanner hacksaw pitchfork scraper vise ' +
    'awl tongs ladder paintbrush',
  place:
    'school hospital library museum airport harbor village city beach forest desert island valley castle ' +
    'church market park stadium farm factory hotel prison theater zoo canyon meadow palace temple cafe office ' +
    'campus suburb',
};

export const WORDS = Object.entries(LISTS).flatMap(([kind, list]) => list.split(' ').map((word) => ({ kind, word })));

export const KINDS = Object.keys(LISTS);
